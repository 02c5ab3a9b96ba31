"""numba's usual pipeline, with another last step, and a way to steer LLVM's vectoriser."""

from typing import Any

from llvmlite import ir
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


def vectorise(jump_back: Any, width: int) -> None:
    """Have the loop that ends in this jump vectorised, or with a width of 1, left alone."""
    node = jump_back.module.add_metadata
    wish = node(["llvm.loop.vectorize.width", ir.IntType(32)(width)])
    # A loop's node is its own, and starts with itself.
    loop = node([jump_back.module.get_unique_name("loop")])
    loop.operands = (loop, wish)
    jump_back.set_metadata("llvm.loop", loop)
