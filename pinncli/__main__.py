from pinncli.cli.main import run

run()
