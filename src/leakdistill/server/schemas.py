"""The bodies of requests and answers, as the OpenAPI docs show them."""

from pydantic import BaseModel, ConfigDict, Field

from leakdistill.parsing.result import Status
from leakdistill.server.limits import MAX_TEXTS


class ParseRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    texts: list[str] = Field(
        description=f"One sentence each, {MAX_TEXTS} at most.", examples=[["The boy wants to go."]]
    )
    align: bool = Field(False, description="Say which characters each node came from.")


class AlignedNode(BaseModel):
    variable: str
    role: str | None
    label: str
    start: int | None
    end: int | None


class Record(BaseModel):
    id: str = Field(description="The text's place in its request, from 1.")
    text: str
    amr: str = Field(description="Always valid PENMAN.")
    confidence: float
    status: Status
    alignment: list[AlignedNode] | None = None


class ParseAnswer(BaseModel):
    results: list[Record]


class Health(BaseModel):
    status: str
    version: str
    queued: int = Field(description="Sentences that are waiting or being parsed.")


class Problem(BaseModel):
    detail: str


class ExploreRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str
