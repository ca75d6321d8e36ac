"""The director's commands. Each is one transaction, and raises RefusalError or StoreError."""
