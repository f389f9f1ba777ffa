"""The figures of a report. Each function returns a `Chart`: its caption now, and its drawing when it is wanted."""
