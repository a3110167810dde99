"""Tables as people save them: lines → cells (`grid`) → what each column is (`plan`) → numbers (`body`)."""
