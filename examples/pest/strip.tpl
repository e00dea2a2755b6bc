ptf ~
river     ~river             ~
recharge  ~recharge          ~
zone 1    ~t1                ~
zone 2    ~t2                ~
zone 3    ~t3                ~
zone 4    ~t4                ~
zone 5    ~t5                ~
zone 6    ~t6                ~
zone 7    ~t7                ~
zone 8    ~t8                ~
