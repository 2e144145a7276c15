"""What the project file says about pools, services and downtime."""

from typing import Annotated, Self

from pydantic import Field, StrictBool, model_validator

from slicecast.model.clock import Clock
from slicecast.model.errors import BadValueError
from slicecast.model.keys import one_of
from slicecast.model.moments import parse_near_moment
from slicecast.model.settings import Section, TextList, checked, parsed
from slicecast.model.site import UNLIMITED, Downtime
from slicecast.model.waits import parse_quantity, parse_time_limit


def parse_capacity(text: str) -> int:
    return UNLIMITED if text == "inf" else parse_quantity(text)


type Capacity = Annotated[str, checked(parse_capacity)]
type Members = Annotated[TextList, Field(min_length=1)]


class ServiceSettings(Section):
    jobs: Members
    deadline: Annotated[str, checked(parse_time_limit)]
    days: Annotated[int, Field(ge=0, le=366)] = 0


class Place(Section):
    host: TextList = Field(default_factory=list)
    server: TextList = Field(default_factory=list)


class Rule(Section):
    kind: Annotated[str, parsed(one_of("downtime"))]
    enabled: StrictBool = True
    where: Place
    start: Annotated[str, checked(parse_near_moment)] = Field(alias="from")
    to: Annotated[str, checked(parse_near_moment)]
    running: Annotated[str, parsed(one_of("interrupt", "finish"))] | None = None

    @model_validator(mode="after")
    def _names_a_place(self) -> Self:
        if not (self.where.host or self.where.server):
            raise BadValueError("a downtime's `where` needs a host or a server.")
        return self

    def downtime(self, clock: Clock) -> Downtime:
        start, end = clock.start_of(parse_near_moment(self.start)), clock.end_of(parse_near_moment(self.to))
        interrupts = self.running == "interrupt" if self.running else bool(self.where.host)
        return Downtime(self.where.host, self.where.server, start, end, interrupts)
