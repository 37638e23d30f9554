// Stands in for the user's browser. The peers' sign-in pages agree at once, with a redirect.

await fetch(process.argv[2]);
