"""The algebra of AJIVE: the views' stacked score bases, their joint directions and their individual parts."""
