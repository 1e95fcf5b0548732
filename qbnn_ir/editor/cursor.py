"""Where in a declaration the cursor is, judged only from the text before it."""

import re
from dataclasses import dataclass, field

_PIECES = re.compile(r"""#.*|"[^"\n]*"?|'[^'\n]*'?|\w+|\n|\S""")
_PAIRS = {")": "(", "]": "[", "}": "{"}


@dataclass
class _Bracket:
    opening: str
    head: list[str]  # what stands before it in its statement or argument
    words: list[str] = field(default_factory=list)  # of the statement or argument inside it


@dataclass(frozen=True)
class Cursor:
    block: str  # the first word of the declaration, if there is one yet
    subject: str  # its second word
    in_braces: bool
    bracket: str  # the innermost open one, or ""
    function: str  # the word before the innermost round bracket, if one is open
    words: list[str]  # since the start of the statement, or of the argument
    statement: str  # the first word of the line's statement

    @staticmethod
    def after(text: str) -> "Cursor | None":
        """None inside a comment or a string. A word that is being typed is left out."""
        pieces = _PIECES.findall(text)
        last = pieces[-1] if pieces and text.endswith(pieces[-1]) else " "
        if last[0] == "#" or (last[0] in "\"'" and not last[1:].endswith(last[0])):
            return None
        stack = [_Bracket("", [])]
        for piece in pieces[:-1] if re.match(r"\w", last) else pieces:
            _read(stack, piece)
        rounds = [bracket for bracket in stack if bracket.opening == "("]
        braces = [bracket for bracket in stack if bracket.opening in ("", "{")]
        return Cursor(
            "".join(stack[0].words[:1]),
            "".join(stack[0].words[1:2]),
            len(braces) > 1,
            stack[-1].opening,
            "".join(rounds[-1].head[-1:]) if rounds else "",
            stack[-1].words,
            "".join(braces[-1].words[:1]),
        )


def _read(stack: list[_Bracket], piece: str) -> None:
    top = stack[-1]
    is_statement = top.opening in ("", "{")
    if piece in _PAIRS.values():
        stack.append(_Bracket(piece, list(top.words)))
    elif piece in _PAIRS:
        # A brace also closes what was left open inside its block.
        while len(stack) > 1 and stack.pop().opening != _PAIRS[piece] and piece == "}":
            pass
        stack[-1].words.append(piece)
    elif piece == ("\n" if is_statement else ","):
        top.words = []
    elif piece[0] not in "#\n":
        top.words.append(piece)
