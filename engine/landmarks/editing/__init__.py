"""Marking faces, apart from any window: the rules of editing, undo, and the queue of saves."""
