"""Usual names with a prefix or a suffix, such as `click_article_id` and `session_id_hash`."""

from starhop.logs.names import LOG_NAMES, list_role, name_set, words_of

_ID_WORDS = name_set("id hash hashed key uuid guid token idx code no sku str raw anon encoded")
_ID_PREFIXES = name_set("id click clicked view viewed purchased bought ordered hashed")
_SOMETHING_ELSE = name_set("""
    prev previous next last first parent related recommended similar referrer referring negative neg top
    seller author owner creator is has num count per
""")
_MOST_WORDS = 8


def names_a_list(name: str, role: str = "item") -> bool:
    """Whether a name such as `viewed_items` is one of a list of the role's values."""
    words = words_of(name)[-_MOST_WORDS:]
    endings = ("_".join(words[at:]) for at in range(1, len(words)))
    return list_role(name) == role or (_SOMETHING_ELSE.isdisjoint(words) and role in map(list_role, endings))


def names_an_id(role: str, name: str) -> bool:
    """Whether a name is one of the item, the session or the user, whatever else it says."""
    words = words_of(name)
    if len(words) > _MOST_WORDS or not _SOMETHING_ELSE.isdisjoint(words) or any(map(str.isdecimal, words)):
        return False
    for end in range(len(words), 0, -1):
        for start in range(end):
            core = "".join(words[start:end])
            says_id = end < len(words) or core.endswith(("id", "sku", "asin", "code"))
            if any(core in tier for tier in LOG_NAMES[role]) and (
                says_id or (start > 0 and words[start - 1] in _ID_PREFIXES)
            ):
                return True
        if words[end - 1] not in _ID_WORDS:
            break
    return False
