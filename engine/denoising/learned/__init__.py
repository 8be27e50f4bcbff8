"""The shipped networks: one measures real noise, and the others correct what the nonlocal filter leaves."""
