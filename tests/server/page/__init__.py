"""Browser tests of the workbench page. As a package, they can share package-scoped fixtures."""
