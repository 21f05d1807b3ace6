"""Our own camofox server, reached through a plugin that passes on Playwright's calls and events."""
