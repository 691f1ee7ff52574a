"""Hides secrets in commands and addresses, by their shape or by the name that they are given."""

import re

MASK = "[masked]"

_VALUE = r"""(?:\\?"[^"]*"?|'[^']*'?|[^\s"'&;|]+)"""
_GAP = r"(?:[ \t]|\\\n)"
_NAME = (
    r"(?:secret|token|passw(?:or)?d|passphrase|pwd|pass\b|key|credential|signature|sig\b|auth\b)"
)
# Each keeps its first group and hides the rest. No repetition is both unbounded and retried.
_SECRETS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"()-----BEGIN [A-Z ]{0,40}PRIVATE KEY.*?(?:-----END [A-Z ]{0,40}-----|\Z)",
        r"""(?i)((?:authorization|cookie)\\?["']?: ?\\?["']?)[^"'\n]+""",
        r"(?i)(\bbearer )[\w.~+/=-]{8,}",
        r"(://[^\s:/@]{0,128}:)[^\s/]{1,256}(?=@)",
        r"(://)[\w-]{20,256}(?=@)",
        rf"""(?i)({_NAME}[\w-]{{0,32}}\\?["']?{_GAP}{{0,32}}(?:=>|:=|[=:]){_GAP}*){_VALUE}""",
        rf"(?i)((?:--[\w-]{{0,32}}{_NAME}|\bpassword|_(?:key|token|secret)){_GAP}+){_VALUE}",
        rf"""((?<!\S)(?:-u ?|--user[ =])["']?[^\s:]{{0,128}}:){_VALUE}""",
        rf"(\b(?:mysql\w{{0,8}}|mariadb|sshpass|docker login)\b[^\n|;&]{{0,256}}? -p ?){_VALUE}",
        rf"(\bredis-cli\b[^\n|;&]{{0,256}}? -a ){_VALUE}",
        r"()\b(?:iak_|[sr]k[-_]|gh[oprsu]_|github_pat_|glpat-|xox.-|whsec_|hf_|npm_|pypi-)[\w-]{16,}",
        r"()\b(?:A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w.-]{30,})",
        r"(hooks\.slack\.com/services/)[\w/]+",
    )
]


def masked(text: str) -> str:
    for secret in _SECRETS:
        text = secret.sub(rf"\1{MASK}", text)
    return text
