"""The code that stays outside a sandbox: it looks at the machine, starts the sandbox, serves it and tidies up."""
