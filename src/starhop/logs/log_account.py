"""Why rows are dropped, and the account of them that a user is given."""

MAX_SESSION_CLICKS = 1_000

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
TOO_LONG = f"past a session's first {MAX_SESSION_CLICKS:,} clicks"

_REMEDIES = {
    EMPTY_ITEM: "--item names the column",
    ITEM_NOT_SET: "--item names the column",
    EMPTY_SESSION: "--session names the column",
    EMPTY_USER: "--user names the column",
    EMPTY_TIME: "--time names the column, or none",
    EMPTY_EVENT: "--event names the column, or none",
    ROBOT: "--robots keep keeps them",
    STRAY_TIME: "--stray-times keep keeps them",
    TOO_LONG: "--gap cuts sessions at pauses",
    **dict.fromkeys(
        [IMPRESSION, PROMOTION, CHECKOUT, REMOVAL, SHARE, OTHER_EVENT, UNKNOWN_EVENT],
        "--events names those to keep",
    ),
}


def account_of_rows(rows: int, dropped: dict[str, int]) -> str:
    """The count left after each filter, with the option that changes it."""
    lines = [f"  rows read: {rows:,}"]
    for reason, count in dropped.items():
        rows -= count
        remedy = f" ({_REMEDIES[reason]})" if reason in _REMEDIES else ""
        lines.append(f"  {reason}: {count:,} dropped, {rows:,} left{remedy}")
    return "\n".join(lines)
