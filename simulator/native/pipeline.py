"""numba's usual pipeline, with another last step."""

from typing import Any

from numba.core import compiler, typed_passes
from numba.core.compiler_machinery import register_pass


def pipeline_with(lower: type) -> type:
    """A `pipeline_class` that turns typed code into LLVM's with `lower`."""
    members = {"_name": lower.__module__, "lowering_class": lower}
    lowering = type("Lowering", (typed_passes.NativeLowering,), members)
    register_pass(mutates_CFG=True, analysis_only=False)(lowering)

    class Pipeline(compiler.CompilerBase):
        def define_pipelines(self) -> list[Any]:
            pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            pipeline.passes = [
                (lowering if step is typed_passes.NativeLowering else step, description)
                for step, description in pipeline.passes
            ]
            pipeline.finalize()
            return [pipeline]

    return Pipeline
