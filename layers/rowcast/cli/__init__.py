"""The `rowcast` command. Each command imports what it needs when it runs, so that none pays for another."""
