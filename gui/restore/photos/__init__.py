"""One whole photo, before and after: its state, its two panes, its controls and its export."""
