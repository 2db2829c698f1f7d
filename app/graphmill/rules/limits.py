"""What stops a program that grows without end."""

from dataclasses import dataclass

from pydantic import Field

from graphmill.errors import Invalid
from graphmill.inputs import Count, Input

# Text, lists and structs that a program makes count as one fact for so many bytes.
BYTES_PER_FACT = 16
_REMEDY = (
    "If it should end, look for a recursive rule that needs a bound. If it is this large, raise"
)


class _FactCount(Count):
    le = 1_000_000_000


class Bounds(Input):
    max_facts: _FactCount = Field(
        50_000_000, description="The run fails as soon as the program has derived more facts."
    )
    max_rounds: Count = Field(
        10_000_000, description="The run fails if one recursion takes more rounds than this."
    )


@dataclass
class Budget:
    """What a run has used so far."""

    bounds: Bounds
    facts: int = 0
    rounds: int = 0

    @property
    def facts_left(self) -> int:
        return self.bounds.max_facts - self.facts

    def spend(self, facts: int) -> None:
        self.allow(facts)
        self.facts += facts

    def allow(self, facts: int) -> None:
        if facts > self.facts_left:
            raise self.too_large()

    def too_large(self) -> Invalid:
        limit = self.bounds.max_facts
        return Invalid(f"the program grew past {limit:,} facts here. {_REMEDY} max_facts.")

    def too_long(self) -> Invalid:
        limit = self.bounds.max_rounds
        return Invalid(f"this recursion went past {limit:,} rounds. {_REMEDY} max_rounds.")
