"""Questions about stacks, asked of folded lines."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

KERNEL = "_[k]"


@dataclass(frozen=True)
class Stack:
    process: str
    frames: tuple[str, ...]  # outermost first

    @property
    def user(self) -> tuple[str, ...]:
        return tuple(frame for frame in self.frames if not frame.endswith(KERNEL))

    @property
    def kernel(self) -> tuple[str, ...]:
        return tuple(frame for frame in self.frames if frame.endswith(KERNEL))

    def has(self, *chain: str) -> bool:
        """Whether each of these functions directly calls the next."""
        return any(self.frames[i : i + len(chain)] == chain for i in range(len(self.frames)))


class Stacks:
    def __init__(self, weighted: Iterable[tuple[Stack, int]]) -> None:
        self.weights: Counter[Stack] = Counter()
        for stack, weight in weighted:
            self.weights[stack] += weight

    @classmethod
    def parse(cls, folded: str) -> "Stacks":
        def parse_line(line: str) -> tuple[Stack, int]:
            names, weight = line.rsplit(" ", 1)
            process, *frames = names.split(";")
            return Stack(process, tuple(frames)), int(weight)

        return cls(map(parse_line, folded.splitlines()))

    @classmethod
    def read(cls, path: Path) -> "Stacks":
        return cls.parse(path.read_text())

    @property
    def total(self) -> int:
        return self.weights.total()

    @property
    def processes(self) -> set[str]:
        return {stack.process for stack in self.weights}

    def where(self, wanted: Callable[[Stack], object]) -> "Stacks":
        return Stacks(item for item in self.weights.items() if wanted(item[0]))

    def of(self, process: str) -> "Stacks":
        return self.where(lambda stack: stack.process == process)

    def through(self, *chain: str) -> "Stacks":
        return self.where(lambda stack: stack.has(*chain))

    def share(self, wanted: Callable[[Stack], object]) -> float:
        """The part of the weight that is wanted. Of no samples at all it is an error."""
        return self.where(wanted).total / self.total

    def __repr__(self) -> str:
        return "\n".join(
            f"{weight} {stack.process};{';'.join(stack.frames)[:300]}"
            for stack, weight in self.weights.most_common(8)
        )
