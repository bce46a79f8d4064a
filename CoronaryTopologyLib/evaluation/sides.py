"""A prediction's value beside its reference's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True, eq=False)
class Sides(Generic[T]):
    prediction: T
    reference: T | None = None

    @property
    def basis(self) -> T:
        """The side that says what should be there: the reference, or a prediction that has none."""
        return self.prediction if self.reference is None else self.reference

    def map(self, function: Callable[[T], U]) -> "Sides[U]":
        return Sides(function(self.prediction), None if self.reference is None else function(self.reference))

    def by_name(self) -> dict[str, T]:
        return {"prediction": self.prediction} | ({} if self.reference is None else {"reference": self.reference})
