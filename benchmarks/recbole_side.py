"""Times one RecBole model. `peer.py` runs it in RecBole's own environment, and reads the last line."""

import json
import sys
import time
from itertools import islice

import torch
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.utils import get_model

WARM_UP_STEPS, TIMED_STEPS, BATCH_SIZE, WIDTH = 5, 40, 512, 100


def main(name: str, job: str, threads: str) -> None:
    sys.argv = sys.argv[:1]  # RecBole reads its host's arguments as settings.
    torch.set_num_threads(int(threads))
    settings = {
        "data_path": ".",
        "USER_ID_FIELD": "session_id",
        "benchmark_filename": ["train", "valid", "test"],
        "alias_of_item_id": ["item_id_list"],
        "load_col": {"inter": ["session_id", "item_id_list", "item_id"]},
        "train_neg_sample_args": None,
        "MAX_ITEM_LIST_LENGTH": 10,
        "embedding_size": WIDTH,
        "hidden_size": WIDTH,
        "train_batch_size": BATCH_SIZE,
        "use_gpu": False,
    }
    config = Config(model=name, dataset="sample", config_dict=settings)
    batches = data_preparation(config, create_dataset(config))[0]
    model = get_model(name)(config, batches.dataset)
    result = training_rate(model, batches) if job == "train" else latencies(model, batches.dataset)
    print(json.dumps({"items": model.n_items - 1, **result}))


def training_rate(model: torch.nn.Module, batches: torch.utils.data.DataLoader) -> dict[str, float]:
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-3)
    for step, batch in enumerate(islice(batches, WARM_UP_STEPS + TIMED_STEPS), 1):
        optimiser.zero_grad()
        model.calculate_loss(batch).backward()
        optimiser.step()
        if step == WARM_UP_STEPS:
            started = time.perf_counter()
    return {"examples_per_second": TIMED_STEPS * BATCH_SIZE / (time.perf_counter() - started)}


@torch.no_grad()
def latencies(model: torch.nn.Module, dataset: torch.utils.data.Dataset) -> dict[str, list[float]]:
    model.eval()
    seconds = []
    for example in [dataset[at : at + 1] for at in range(2100)]:
        started = time.perf_counter()
        model.full_sort_predict(example).topk(20)
        seconds.append(time.perf_counter() - started)
    return {"seconds": seconds[100:]}


if __name__ == "__main__":
    main(*sys.argv[1:])
