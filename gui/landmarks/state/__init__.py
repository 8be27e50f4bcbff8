"""What the tab has open, as Qt objects that signal its changes."""
