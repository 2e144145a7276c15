"""What the project file says about pools and services."""

from typing import Annotated

from pydantic import Field

from slicecast.model.pools import parse_capacity
from slicecast.model.settings import Section, TextList, checked
from slicecast.model.waits import parse_time_limit

type Capacity = Annotated[str, checked(parse_capacity)]
type Members = Annotated[TextList, Field(min_length=1)]


class ServiceSettings(Section):
    jobs: Members
    deadline: Annotated[str, checked(parse_time_limit)]
    days: Annotated[int, Field(ge=0, le=366)] = 0
