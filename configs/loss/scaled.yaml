name: scaled
conditions: auto
