"""`starhop demo`."""

import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from starhop.cli.evaluate import print_evaluation
from starhop.cli.lists import print_recommendation
from starhop.cli.output import JsonOption, print_json, remark, say
from starhop.cli.serve import HOST, Port
from starhop.cli.train import print_training

if TYPE_CHECKING:
    from starhop.api.model import Model
    from starhop.api.results import Recommendation
    from starhop.logs.dataset import Dataset

VISITS = (
    ["Nordic Espresso Machine"],
    ["Rustic Tent", "Rustic Sleeping Bag"],
    ["Urban Road Bike", "Slim Road Bike", "Urban Bike Helmet"],
)
LAUNCHED, LAUNCH_VISITS = "Solar Camping Lantern", 40


def demo(
    serve: Annotated[
        bool, typer.Option("--serve", help="Then serve its storefront and its console.")
    ] = False,
    port: Port = 8000,
    as_json: JsonOption = False,
) -> None:
    """Simulate a small shop, train on it, and show scores and recommendations."""
    import starhop
    from starhop.datasets.shop import write_shop, write_shop_items
    from starhop.support.scratch import scratch_folder

    with scratch_folder() as folder:
        path = Path(folder, "shop.csv")
        write_shop(path, events=serve)
        write_shop_items(folder / "items.csv", links=True)
        log, items = starhop.read_log(path), starhop.read_items(folder / "items.csv") if serve else None
    remark(f"Training on a simulated shop of {len(log.items):,} products and {len(log.sessions):,} visits.")
    model = starhop.train(log, items=items, holdout="4d", settings={"dim": 32, "batch_size": 128}, threads=1)
    _show(model, log, as_json)
    if serve:
        _serve(model, port)


def _serve(model: "Model", port: int) -> None:
    from starhop.datasets.shop import PLACEMENTS
    from starhop.serving.run import serve
    from starhop.support.scratch import scratch_folder

    def announce(url: str) -> None:
        remark(f"The simulated shop is at {url}shop, and its console at {url} until you press Ctrl-C.")
        threading.Timer(2, webbrowser.open, [f"{url}shop"]).start()

    with scratch_folder() as folder:
        model.save(folder / "model")
        placements, journal = folder / "placements.toml", str(folder / "journal.db")
        placements.write_text(PLACEMENTS, "utf-8")
        serve(
            folder / "model",
            HOST,
            port,
            announce=announce,
            journal=journal,
            placements=placements,
            storefront=True,
        )


def _launch(model: "Model") -> "Recommendation":
    import starhop

    live = starhop.live(model)
    if model.title(VISITS[1][0]):
        live.update_items([{"id": LAUNCHED, "title": LAUNCHED}])
    clicks = [*VISITS[1], LAUNCHED]
    live.record({"session": visit, "item": item} for visit in range(LAUNCH_VISITS) for item in clicks)
    return live.recommend(VISITS[1], 3, explain=True)


def _show(model: "Model", log: "Dataset", as_json: bool) -> None:
    import starhop

    result = starhop.evaluate(model, log, [5, 20])
    lists = [model.recommend(clicks, 3, explain=True) for clicks in VISITS]
    launch = _launch(model)
    if as_json:
        examples = [{"clicks": clicks, **one.as_dict()} for clicks, one in zip(VISITS, lists, strict=True)]
        validation = model.facts.validation.figures
        print_json(
            {
                "simulated": True,
                "validation": validation,
                "evaluation": dict(result),
                "examples": examples,
                "launch": launch.as_dict(),
            }
        )
        return
    print_training(model.facts)
    say()
    print_evaluation(result)
    for clicks, one in zip(VISITS, lists, strict=True):
        say(f"\nAfter {', then '.join(clicks)}:")
        print_recommendation(one)
    say(f"\nThe {LAUNCHED} is launched, and {LAUNCH_VISITS} visitors click it. With no training,")
    say(f"after {', then '.join(VISITS[1])}:")
    print_recommendation(launch)
    say("\nThese clicks were simulated. For your own: starhop train clicks.csv -o model --holdout 7d")
