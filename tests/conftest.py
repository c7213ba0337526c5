from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.browser", "tests.support.servers", "tests.support.stores"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")
