class Broken(RaceStrategy)
    pass
