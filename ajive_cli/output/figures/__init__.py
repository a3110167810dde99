"""The figures. Each is a function that draws on one matplotlib Axes, for the report and for `ajive_cli.plot`."""
