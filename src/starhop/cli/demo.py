"""`starhop demo`."""

import tempfile
from pathlib import Path

from starhop.cli.evaluate import print_evaluation
from starhop.cli.output import JsonOption, print_json, remark, say
from starhop.cli.recommend import print_recommendation
from starhop.cli.train import print_training

VISITS = (
    ["Nordic Espresso Machine"],
    ["Rustic Tent", "Rustic Sleeping Bag"],
    ["Urban Road Bike", "Slim Road Bike", "Urban Bike Helmet"],
)


def demo(as_json: JsonOption = False) -> None:
    """Simulate a small shop, train on it, and show scores and recommendations."""
    from starhop import api
    from starhop.logs.shop import write_shop

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "shop.csv")
        write_shop(path)
        log = api.read_log(path)
    remark(f"Training on a simulated shop of {len(log.items):,} products and {len(log.sessions):,} visits.")
    model = api.train(log, holdout="4d", settings={"dim": 32, "batch_size": 128}, threads=1)
    result = api.evaluate(model, log, [5, 20])
    lists = [model.recommend(clicks, 3, explain=True) for clicks in VISITS]
    if as_json:
        examples = [{"clicks": clicks, **one.as_dict()} for clicks, one in zip(VISITS, lists, strict=True)]
        validation = model.facts.validation.figures
        print_json(
            {"simulated": True, "validation": validation, "evaluation": dict(result), "examples": examples}
        )
        return
    print_training(model.facts)
    say()
    print_evaluation(result)
    for clicks, one in zip(VISITS, lists, strict=True):
        say(f"\nAfter {', then '.join(clicks)}:")
        print_recommendation(one)
    say("\nThese clicks were simulated. For your own: starhop train clicks.csv -o model --holdout 7d")
