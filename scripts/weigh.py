from imaganation.experiments import weights
from imaganation.experiments.labelled import Minority
from imaganation.files import write_json
from imaganation.study.job import job

with job() as j:
    given, pool = j.step.settings, j.path("pool")
    if reference := j.optional("reference"):
        found = weights.own_reference_weights(pool, reference)
    else:
        minority = Minority(
            given["experiments.question"], given["experiments.minority"], j.path("votes")
        )
        target = given["experiments.remedies.target"]
        if size := given.get("experiments.remedies.reference_size"):
            found = weights.drawn_reference_weights(pool, minority, target, size)
        else:
            found = weights.balanced_weights(pool, minority, target)
    write_json(j.out / "weights.json", {"format": 1, "weights": found.round(6).tolist()})
