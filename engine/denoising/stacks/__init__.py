"""Stacks: how neighbouring planes help each other, around any method."""
