"""The user's own methods in the Denoise tab: naming them, and keeping their panes up to date."""
