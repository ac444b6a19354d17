"""Why rows are dropped, and the account of them that a user is given."""

MAX_SESSION_CLICKS, HIGHEST_CAP = 1_000, 100_000

UNREADABLE = "unreadable"
EMPTY_ITEM = "empty item"
ITEM_NOT_SET = "item is (not set)"
EMPTY_SESSION = "empty session"
EMPTY_USER = "empty user"
EMPTY_TIME = "empty time"
EMPTY_EVENT = "empty event"
IMPRESSION = "list impression"
PROMOTION = "promotion"
CHECKOUT = "checkout step"
REMOVAL = "removal"
SHARE = "share or review"
OTHER_EVENT = "event not chosen"
UNKNOWN_EVENT = "unknown event"
STRAY_TIME = "stray time"
ROBOT = "robot"
NEGATIVE_QUANTITY = "negative quantity"
DUPLICATE = "duplicate"
SAME_VIEW = "selection before its view"
_TOO_LONG = "past a session's first "

_REMEDIES = {
    EMPTY_ITEM: "--item names the column",
    ITEM_NOT_SET: "--item names the column",
    EMPTY_SESSION: "--session names the column",
    EMPTY_USER: "--user names the column",
    EMPTY_TIME: "--time names the column, or none",
    EMPTY_EVENT: "--event names the column, or none",
    ROBOT: "--robots keep keeps them",
    STRAY_TIME: "--stray-times keep keeps them",
    _TOO_LONG: "--gap cuts sessions at pauses, and --max-session-clicks moves the cap",
    **dict.fromkeys(
        [IMPRESSION, PROMOTION, CHECKOUT, REMOVAL, SHARE, OTHER_EVENT, UNKNOWN_EVENT],
        "--events names those to keep",
    ),
}


def too_long(cap: int) -> str:
    return f"{_TOO_LONG}{cap:,} clicks"


def account_of_rows(rows: int, dropped: dict[str, int]) -> str:
    """The count left after each filter, with the option that changes it."""
    lines = [f"  rows read: {rows:,}"]
    for reason, count in dropped.items():
        rows -= count
        kind = _TOO_LONG if reason.startswith(_TOO_LONG) else reason
        remedy = f" ({_REMEDIES[kind]})" if kind in _REMEDIES else ""
        lines.append(f"  {reason}: {count:,} dropped, {rows:,} left{remedy}")
    return "\n".join(lines)
