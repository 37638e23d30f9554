mod strictness;
