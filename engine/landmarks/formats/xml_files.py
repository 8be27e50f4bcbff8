"""Parsing and writing XML, with errors that name the file and the line."""

import re
from xml.etree.ElementTree import Element, ParseError, indent, tostring
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile

_FIRST_TAG = re.compile(rb"<!--.*?-->|<([A-Za-z_][\w.:-]*)", re.S)


def root_tag(file: LandmarkFile) -> str:
    """The name of the outermost element, without parsing the file."""
    start = file.content[: 1 << 16].replace(b"\0", b"")  # The zeros are those of UTF-16.
    return next((found[1].decode() for found in _FIRST_TAG.finditer(start) if found[1]), "")


def parse_xml(file: LandmarkFile, content: bytes) -> Element:
    try:
        root: Element = fromstring(content.lstrip())
    except DefusedXmlException as error:
        raise file.error("", "XML that defines entities is not read") from error
    # Some versions of defusedxml raise the ParseError of a private copy of ElementTree. Both are SyntaxErrors.
    except SyntaxError as error:
        fault: ParseError = error  # type: ignore[assignment]
        skipped = content.count(b"\n", 0, len(content) - len(content.lstrip()))
        raise file.error(fault.position[0] + skipped, f"not valid XML ({ErrorString(fault.code)})") from error
    except (LookupError, ValueError) as error:
        raise file.error(1, "the encoding that it declares cannot be read; save it as UTF-8") from error
    return root


def xml_text(root: Element) -> str:
    indent(root)
    return f"<?xml version='1.0' encoding='UTF-8'?>\n{tostring(root, encoding='unicode')}\n"
