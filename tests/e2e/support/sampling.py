"""What chance allows when a sampler counts."""

import math

from support.host import IN_VM

# As a share of stacks. An emulator can hold the agent up until a stack copy no longer fits.
EVERY_STACK = 0.95 if IN_VM else 1


def tolerance(samples: float) -> float:
    """Four standard deviations of a count, and 3% for the time around a recording's edges."""
    return 4 * math.sqrt(samples) + 0.03 * samples


def agrees(samples: int, cpu_seconds: float, hertz: int = 997) -> bool:
    return abs(samples - cpu_seconds * hertz) <= tolerance(cpu_seconds * hertz)
