// Emscripten's programs otherwise start with an environment of their own.
Module.preRun = () => Object.assign(ENV, process.env);
