-- Sequential co-occurrence: a pair's weight decays with its distance in a history, and is lower if the candidate came first.
select
    1 as preprocess,
    count(*) as norm,
    -- Simultaneous events have the same weight as adjacent events.
    pow(greatest(abs(gap), 1), -{{ param("decay", 0.5) }}) as closeness,
    if(gap < 0, {{ param("backwards", 0.25) }}, 1) as direction,
    pow(norm_i, 0.5) * pow(norm_j, {{ param("neighbor_damping", 0.15) }}) as size,
    sum(closeness * direction) / size as similarity
