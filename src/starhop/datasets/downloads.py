"""The public benchmarks: where they are published, and their download into a cache."""

from dataclasses import dataclass
from pathlib import Path

from starhop.errors import LogError, SettingsError

GITHUB = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 30
_GCE_GNN = "CCIIPLab/GCE-GNN", "212575302e42d64b8cf0b9ffe1b71b0db398d5be"
_MTD = "chenjh1988/MTD", "b471a6df5e09e8f179a2dbfd185571f74bb9311e"


@dataclass(frozen=True)
class Published:
    repository: str
    commit: str
    folder: str
    credit: str
    hashes: dict[str, str]
    """The SHA-256 of each file. The file that marks a benchmark folder comes last."""


BENCHMARKS = {
    "diginetica": Published(
        *_GCE_GNN,
        "datasets/diginetica",
        "DIGINETICA, CIKM Cup 2016",
        {
            "test.txt": "b2b81f9cb22feb2174feeb3e678b9de5e41ff1653bf23cdaf9046e5404f002ff",
            "all_train_seq.txt": "55694865221c682aaa9df6cd5a4ddccff5de902334df5605c5767ee464e11365",
        },
    ),
    "tmall": Published(
        *_GCE_GNN,
        "datasets/Tmall",
        "Tmall, IJCAI 2015 contest",
        {
            "test.txt": "7813a743324943488c37efa35b511ec649dfcd7697f28f33dcb3d18420d3da5d",
            "all_train_seq.txt": "40219a3222bc575e7061bd665c6dcaa4af3c37a8f8975868689ae0375b765d9c",
        },
    ),
    "yoochoose1_64": Published(
        *_MTD,
        "datasets/yoochoose1_64",
        "YOOCHOOSE, RecSys Challenge 2015",
        {
            "test.txt": "643fd2fa56a4fbc3daf1cf623146d3ba3897e96cfa9ff8f47b8062b159af6c6e",
            "all_train_seq.txt": "33af7c6292c6bd5080c2d694cce78e9b39a7eb987421a72b93edaae47204ece5",
        },
    ),
}


def fetch_benchmark(name: str, cache: Path | None = None, mirror: str = GITHUB) -> Path:
    """The benchmark's folder. A file is downloaded only if the cache has none with the right hash."""
    import pooch

    if name not in BENCHMARKS:
        raise SettingsError(f"There is no benchmark named {name}. Choose from: {', '.join(BENCHMARKS)}.")
    published = BENCHMARKS[name]
    # The commit in the path keeps a download from replacing a folder of the user's with the same name.
    folder = Path(cache or pooch.os_cache("starhop")).expanduser().absolute() / published.commit[:12] / name
    pooch.get_logger().setLevel("WARNING")
    for file, sha256 in published.hashes.items():
        url = f"{mirror.rstrip('/')}/{published.repository}/{published.commit}/{published.folder}/{file}"
        try:
            pooch.retrieve(
                url, sha256, file, folder, downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
            )
        except OSError as error:  # The errors of `requests` are among these.
            raise LogError(f"Cannot download {url} to {folder}: {error}") from error
        except ValueError as error:
            raise LogError(f"{url} is not the published file, so it was not kept. {error}") from error
    return folder
