"""The crew that a config asks for."""

from simulator.config.model import Config
from simulator.tournament.observer import Observer
from simulator.workers.crew import Crew, local_crew
from simulator.workers.jobs import Timeouts


def crew_for(config: Config, scheduler: str | None, observer: Observer) -> Crew:
    timeouts = Timeouts(config.bot_timeout, config.prepare_timeout)
    if scheduler is None:
        return local_crew(config.workers, timeouts, observer.compiling)
    from simulator.workers.cluster import ClusterCrew

    return ClusterCrew(scheduler, timeouts, observer.notice)
