name: GARGuard
version: 1.0.0
description: Reports the server's state to GAR and refuses logins while admission is closed.
main: gar.guard.GuardPlugin
api-version: "1.21"
load: STARTUP
