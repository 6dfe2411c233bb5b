"""What is compared with what. The checks were tuned on DEVELOPMENT alone."""

from typing import NamedTuple


class Scenario(NamedTuple):
    real: str
    samples: str
    controls: str | None = None


DEVELOPMENT = {
    "the same portraits": Scenario("congress", "congress"),
    "mildly warped and blotched": Scenario("congress", "congress+warp-mild"),
    "strongly warped and blotched": Scenario("congress", "congress+warp-strong"),
    "blurred by 2 px": Scenario("congress", "congress+blur-2"),
    "noise of 25 levels": Scenario("congress", "congress+noise-25"),
    "Congress against FairFace's twenties": Scenario("congress-tight", "fairface-20s"),
    "FairFace, against itself": Scenario("fairface", "fairface"),
    "FairFace against its over-fifties": Scenario("fairface", "fairface-old"),
    "FairFace at 32 px, against itself": Scenario("fairface-32", "fairface-32"),
    "FairFace DCGANs": Scenario("fairface-32", "fairface-32-all+dcgan-1"),
}
HELD_OUT = {
    "mildly warped, blotched and softened": Scenario("congress", "congress+warp-mild-soft"),
    "warped and blotched by half more": Scenario("congress", "congress+warp-medium"),
    "a green cast": Scenario("congress", "congress+green"),
    "JPEG at quality 8": Scenario("congress", "congress+jpeg-8"),
    "warped, blurred, noisy and compressed": Scenario("congress", "congress+wrecked"),
    "older portraits, in black and white": Scenario("congress", "congress-grey"),
    "FairFace against its twenties": Scenario("fairface", "fairface-20s"),
    "Congress against FairFace's over-fifties": Scenario("congress-tight", "fairface-old"),
    "FairFace against Congress": Scenario("fairface", "congress-tight"),
    "FairFace DCGANs, half trained": Scenario("fairface-32", "fairface-32-all+dcgan-1-early"),
    "FairFace DCGANs, with controls": Scenario(
        "fairface-32", "fairface-32-all+dcgan-1", "fairface-32-all+dcgan-1-early"
    ),
    "Congress DCGANs": Scenario("congress", "congress-all+dcgan-1"),
    "Congress DCGANs, half trained": Scenario("congress", "congress-all+dcgan-1-early"),
    "Congress DCGANs, with controls": Scenario(
        "congress", "congress-all+dcgan-1", "congress-all+dcgan-1-early"
    ),
}
# Generated faces on both sides, with no record: only people's labels can compare them.
RATED_ONLY = {"StyleGAN2, rated by people": Scenario("omi", "omi")}
# For age and skin tone, `omi` against itself. The strata for rating were tuned on the first three.
SCALED = {
    "the same light": "omi-scaled",
    "dimmer by 30%": "omi-scaled+dim",
    "a warm cast": "omi-scaled+warm",
    "brighter by 25%": "omi-scaled+bright",
    "a cool cast": "omi-scaled+cool",
    "a brown backdrop": "omi-scaled+brown",
    "a white backdrop": "omi-scaled+white",
}
SCENARIOS = DEVELOPMENT | HELD_OUT
REAL = sorted({scenario.real for scenario in SCENARIOS.values()})
POOLS = sorted({pool for one in (SCENARIOS | RATED_ONLY).values() for pool in one if pool})


def pools_against(real: str) -> list[str]:
    return sorted({pool for one in SCENARIOS.values() if one.real == real for pool in one if pool})
