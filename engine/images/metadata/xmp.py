"""The XMP properties that belong to the picture. As with EXIF, those that are not named here stay out."""

import re
from contextlib import suppress
from typing import Any

from bayeslens.engine.images.metadata.exif import MAIN_NAMES, PHOTO_NAMES

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_ADOBE = "http://ns.adobe.com/"
_IPTC_CORE = "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/"
_IPTC_EXTENSION = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
_PHOTO = "|".join([*PHOTO_NAMES, "PhotographicSensitivity"])

# For each namespace, a pattern of names.
_KEPT = {
    "http://purl.org/dc/elements/1.1/": "creator|contributor|publisher|rights|title|description|subject|date",
    f"{_ADOBE}xap/1.0/": "Rating|Label|CreateDate|ModifyDate",
    f"{_ADOBE}xap/1.0/rights/": ".*",
    f"{_ADOBE}photoshop/1.0/": "DateCreated|Credit|Source|Headline|AuthorsPosition|CaptionWriter|Instructions",
    f"{_ADOBE}tiff/1.0/": "|".join(MAIN_NAMES),
    f"{_ADOBE}exif/1.0/": _PHOTO,
    f"{_ADOBE}exif/1.0/aux/": "Lens|LensInfo|LensID|FlashCompensation",
    f"{_ADOBE}lightroom/1.0/": "hierarchicalSubject",
    "http://cipa.jp/exif/1.0/": _PHOTO,
    "http://creativecommons.org/ns#": ".*",
    "http://ns.microsoft.com/photo/1.0/": "Rating|LensManufacturer|LensModel|DateAcquired",
    _IPTC_CORE: "AltTextAccessibility|ExtDescrAccessibility",
    _IPTC_EXTENSION: "DigitalSourceType",
}
_PLACE = {
    "http://purl.org/dc/elements/1.1/": "coverage",
    f"{_ADOBE}exif/1.0/": "GPS.*",
    f"{_ADOBE}photoshop/1.0/": "City|State|Country",
    _IPTC_CORE: "Location|CountryCode",
    _IPTC_EXTENSION: "LocationCreated|LocationShown",
    "http://www.dji.com/drone-dji/1.0/": "Gps.*|.*Altitude",
}
_ORIENTATION = re.compile(rb'tiff:Orientation(?:="|>)([1-8])')


def stated_orientation(packet: bytes | None) -> int | None:
    found = _ORIENTATION.search(packet or b"")
    return int(found[1]) if found else None


def filtered_xmp(packet: bytes | None, keep_place: bool) -> bytes | None:
    """A packet with the properties to keep, or None if there are none or it cannot be parsed."""
    if not packet:
        return None
    from xml.parsers.expat import ExpatError

    from defusedxml import minidom

    def is_kept(node: Any) -> bool:
        tables = (_KEPT, _PLACE) if keep_place else (_KEPT,)
        return any(re.fullmatch(table.get(node.namespaceURI, ""), node.localName or "?") for table in tables)

    with suppress(ExpatError, ValueError, LookupError, IndexError, RecursionError):
        root = minidom.parseString(packet.strip(b"\0 \r\n")).getElementsByTagNameNS(_RDF, "RDF")[0]
        descriptions = [node for node in root.childNodes if node.localName == "Description"]
        kept = [
            _as_element(node)
            for description in descriptions
            for node in (*description.attributes.values(), *description.childNodes)
            if is_kept(node)
        ]
        if kept:
            return (
                '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
                f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}">'
                f'{"".join(kept)}</rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
            ).encode()
    return None


def _as_element(node: Any) -> str:
    """One property in a description of its own, which declares the namespaces that it uses."""
    document = node.ownerDocument
    description = document.createElementNS(_RDF, "rdf:Description")
    description.setAttributeNS(_RDF, "rdf:about", "")
    if node.nodeType == node.ATTRIBUTE_NODE:
        element = document.createElementNS(node.namespaceURI, node.name)
        element.appendChild(document.createTextNode(node.value))
    else:
        element = node.cloneNode(deep=True)
    description.appendChild(element)
    for inner in description.getElementsByTagName("*"):
        for named in (inner, *inner.attributes.values()):
            if named.namespaceURI and named.prefix not in ("xml", "xmlns") and named.nodeName != "xmlns":
                description.setAttribute(
                    f"xmlns:{named.prefix}" if named.prefix else "xmlns", named.namespaceURI
                )
    return description.toxml()
