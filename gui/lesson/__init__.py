"""The guided steps of the Help menu."""
