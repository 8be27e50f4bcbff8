"""Saying what became of a tree's records."""

from bayeslens.engine.landmarks.store.inventory import Inventory
from bayeslens.engine.landmarks.store.listing import subfolder_of
from bayeslens.engine.landmarks.store.notebook import Notebook


def note_findings(inventory: Inventory, notebook: Notebook) -> None:
    """What is known without decoding an image."""
    for layer in (inventory.home, inventory.spare):
        moved = (
            f"{match.record.image} to {image}"
            for image, match in layer.by_image.items()
            if match.record.image != image and not match.edit and not match.record.automatic
        )
        notebook.name("Points followed images that were renamed, moved or copied: {}.", moved)
        for record, images in layer.undecided.items():
            notebook.name(
                f"The points of {record.image} are kept but not shown, since it may now be any of {{}}.",
                images,
            )
    places = {subfolder_of(image) for image in inventory.spare.by_image}
    places.update(
        subfolder for subfolder in inventory.listing.stores if inventory.store(subfolder).waiting_files()
    )
    notebook.name(
        "This folder could not be written to, so work on it is kept in {}.",
        (str(inventory.store(subfolder).spare) for subfolder in sorted(places)),
    )
    if skipped := inventory.listing.skipped.note():
        notebook.add(skipped)


def note_leftovers(inventory: Inventory, notebook: Notebook) -> None:
    """The records that no image shows."""
    for record in inventory.unmatched():
        if record in inventory.home.undecided or record in inventory.spare.undecided:
            continue
        if record.image in inventory.listing.images:
            sentence = "Points of another image or version of the same name are kept, but not shown: {}."
        else:
            sentence = "The points of images that are gone are kept, in case they return: {}."
        notebook.name(sentence, [record.image])
    for image in inventory.spare.by_image:
        records = [match.record for match in inventory.matches(image)]
        store = inventory.store_of(image)
        if records[1:] and records[1].automatic:
            continue
        if records[1:] and not inventory.is_spare(records[0]):
            notebook.name(
                f"The folder has newer points for {{}} than yours, which are kept in {store.spare}.", [image]
            )
        elif (
            records[1:]
            and records[0].signature.stamp
            and not inventory.store_of(records[0].image).was_replaced(records[1].path)
        ):
            notebook.name("The folder's own points for {} are kept, but your newer ones are shown.", [image])
