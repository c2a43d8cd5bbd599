"""The bundled problems, installed as `pinncli.problems`."""
