"""Running a BOT argument: a house bot, a Python file, `exec:COMMAND` or `grpc:COMMAND`."""
