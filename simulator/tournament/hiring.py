"""The pool that a config asks for."""

from simulator.common.observer import Observer
from simulator.config.model import Config
from simulator.workers.jobs import Timeouts
from simulator.workers.pool import Pool, local_pool


def pool_for(config: Config, scheduler: str | None, observer: Observer) -> Pool:
    timeouts = Timeouts(config.bot_timeout, config.prepare_timeout)
    if scheduler is None:
        return local_pool(config.workers, timeouts, observer.compiling)
    from simulator.workers.cluster import ClusterPool

    return ClusterPool(scheduler, timeouts, observer.notice)
