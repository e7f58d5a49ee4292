"""The parser and its two engines."""

from leakdistill.parsing.parser import Parser
from leakdistill.parsing.result import NodeSpan, Parse

__all__ = ["NodeSpan", "Parse", "Parser"]
