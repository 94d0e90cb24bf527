"""English in and out: the grammar of commands, edit rules, written form, and every sentence that we speak."""
